import json
import os

for name, text in (json.loads(os.environ["VARIABLES"]) or {}).items():
    try:
        environments = json.loads(text)["environments"]
        is_elsewhere = isinstance(environments, list) and os.environ["ENVIRONMENT"] not in environments
    except (ValueError, TypeError, KeyError):
        is_elsewhere = False  # The gate reports a damaged registration.
    if name.startswith("KALYPSO_MEMBER_") and not is_elsewhere:
        print(name)
