if ! python3 -c 'import yaml' 2> /dev/null; then
  python3 -m pip install --quiet --target "$RUNNER_TEMP" 'PyYAML==6.*'
fi
