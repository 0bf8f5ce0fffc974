mode: extend
rules: |
  Greet politely.
