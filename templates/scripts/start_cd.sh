# cd.yaml trusts this check, since GitHub creates any environment that a job names, mistyped or not.
if [[ ! $TO =~ ^[a-z0-9]{1,63}$ || $TO == "${ENVIRONMENT:-}" ]] ||
  ! gh api --silent "repos/$GITHUB_REPOSITORY/contents/base-repo.yaml?ref=$TO"; then
  echo "::error::$SETTING must name another environment, whose branch has base-repo.yaml. Correct it, and re-run all jobs."
  exit 1
fi
gh api "repos/$GITHUB_REPOSITORY/actions/workflows/cd.yaml/dispatches" \
  -f ref=main -f "inputs[environment]=$TO" -f "inputs[promoted_commit_id]=$COMMIT"
