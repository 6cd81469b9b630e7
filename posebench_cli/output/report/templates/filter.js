// From the words in the filter to the rows that match.
const tidy = (text) => text.trim().replace(/\s+/g, " ");
let searchable;

// A word may stand anywhere in a text, but a number must start with it: `047` does not find 1.047.
function searchableOf(row) {
  const cells = (ofTexts) =>
    columns.filter(({ isText }) => isText === ofTexts).map((column) => cellText(column, row));
  return {
    texts: tidy([qualifiedName(row), ...cells(true)].join(" ")).toLowerCase(),
    numbers: ` ${cells(false).join(" ")}`,
  };
}

const hasWord = ({ texts, numbers }, word) => texts.includes(word) || numbers.includes(` ${word}`);

// Phrases stand for exactly their rows: `hloc` is that method, and not also `hloc_sg`.
function phrasesIn(text) {
  const everyMethod = data.methods.map(({ label }, method) => ({ name: label, method }));
  const having = (suffix) =>
    everyMethod.filter(({ name }) => text.includes(tidy(`${name} ${suffix}`)));
  const duels = having("solves,").flatMap((solver) =>
    having("fails").map((other) => solvedAlone(solver.method, other.method)),
  );
  const labels = everyMethod.length > 1 ? everyMethod : [];
  return [...duels, ...data.selections, ...labels].sort((a, b) => b.name.length - a.name.length);
}

// A phrase that names images has one row for each, so that a count equals the rows that it opens.
function rowsOfPhrase({ method, images }) {
  if (images) return images.map((image) => middleRows[method].get(image));
  return allRows.filter((row) => data.methodOfRow[row] === method);
}

// Returns the rows, and how many more a phrase names that the page has no room for.
function filtered(text) {
  if (!text.trim()) return { rows: [...allRows], unlisted: 0 };
  const named = rowsNamed(text).concat(text === text.trim() ? [] : rowsNamed(text.trim()));
  if (named.length) return { rows: named, unlisted: 0 };
  let rest = ` ${tidy(text)} `;
  let ofPhrases = null;
  for (const phrase of phrasesIn(rest)) {
    const words = ` ${tidy(phrase.name)} `;
    if (rest.includes(words)) {
      ofPhrases = (ofPhrases ?? []).concat(rowsOfPhrase(phrase));
      rest = rest.replace(words, " ");
    }
  }
  const chosen = new Set(ofPhrases ?? allRows);
  let rows = allRows.filter((row) => chosen.has(row));
  for (const word of rest.toLowerCase().split(" ").filter(Boolean)) {
    searchable ??= allRows.map(searchableOf);
    rows = rows.filter((row) => hasWord(searchable[row], word));
  }
  return { rows, unlisted: ofPhrases?.filter((row) => row === undefined).length ?? 0 };
}
