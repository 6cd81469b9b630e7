"""One method's errors as plain data: what scoring makes, analysis takes, and the JSON holds."""
