"""What the methods and the references of stored results are called in a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from posebench_cli.findings import InputError, a_few
from posebench_cli.formats import files
from posebench_cli.results.scores import Method, Scores


@dataclass(frozen=True)
class Stored:
    path: Path
    label: str
    """As it was typed, or empty. It names the method of an `eval`, and the reference of a
    `compare`."""
    scores: Scores

    @property
    def stem(self) -> str:
        return stem(self.path)

    @property
    def version(self) -> str:
        """Empty for a table of results from several versions."""
        return self.scores.signature.partition("|posebench:")[2]


def stem(path: Path) -> str:
    if path == files.STANDARD_INPUT:
        return "result"
    return Path(path.name.removesuffix(".gz")).stem


def methods(results: Sequence[Stored]) -> dict[str, tuple[Method, Stored]]:
    """By label: each method of one reference, with the result that has it."""
    found: dict[str, tuple[Method, Stored]] = {}
    for each, own in zip(results, _labelled_methods(results), strict=True):
        for method in own:
            known, owner = found.setdefault(method.label, (method, each))
            # Two ablations may share their baseline.
            is_shared = each.scores.is_comparison and known.summary.equals(method.summary)
            if owner is not each and not is_shared:
                raise InputError(
                    f"{owner.path} and {each.path} both have a method {method.label!r}. Label "
                    "them apart or, for runs of one method, score them in one `eval`"
                )
    return found


def _labelled_methods(results: Sequence[Stored]) -> list[list[Method]]:
    """Uploads are often all called `poses`. An `eval` then goes by its result's file or folder."""
    unlabelled = [each for each in results if not each.label]
    labels = Counter(label for each in unlabelled for label in each.scores.methods)
    stems = Counter(each.stem for each in unlabelled)
    found = []
    for each in results:
        methods = list(each.scores.methods.values())
        if not each.scores.is_comparison:
            (method,) = methods
            label = method.label
            if labels[label] > 1:
                label = each.stem
                if stems[label] > 1:
                    label = each.path.parent.name or label
            methods = [replace(method, label=each.label or label)]
        found.append(methods)
    return found


def titles(groups: Sequence[Sequence[Stored]]) -> list[str]:
    """A reference is named by a `compare`'s label, else by its file, else by its folder."""
    typed = [_typed_title(group) for group in groups]
    if len(groups) == 1:
        return typed
    for title, count in Counter(filter(None, typed)).items():
        if count > 1:
            raise InputError(
                f"the label {title!r} is given to results against different references. Their "
                "signatures start differently"
            )
    stems = [
        next((each.stem for each in group if each.scores.is_comparison), "") for group in groups
    ]
    numbers = [f"Reference {number}" for number in range(1, len(groups) + 1)]
    for defaults in (stems, map(_shared_folder, groups)):
        found = [own or default for own, default in zip(typed, defaults, strict=True)]
        if all(found) and len(set(found)) == len(found):
            return found
    if all(own not in numbers for own in typed):
        return [own or number for own, number in zip(typed, numbers, strict=True)]
    return numbers


def _typed_title(results: Sequence[Stored]) -> str:
    labels = list(dict.fromkeys(r.label for r in results if r.label and r.scores.is_comparison))
    if len(labels) > 1:
        raise InputError(
            f"{a_few(labels)} are results against one reference. The label of a file from "
            "`compare` names the reference, so give them the same label, or none"
        )
    return labels[0] if labels else ""


def _shared_folder(results: Sequence[Stored]) -> str:
    names = {each.path.parent.name for each in results}
    return names.pop() if len(names) == 1 else ""
