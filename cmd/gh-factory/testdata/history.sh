#!/bin/sh
# Gives the current repository two past fixes, tagged double and square, among commits that are no cases.
set -e
commit() { git add -A && git commit -q -m "$1"; }
mkdir -p tests
echo 'for t in tests/test_*.py; do PYTHONPATH=. python3 -B $t || exit; done' > check.sh
printf 'def double(n):\n    return n + 2\n\n\ndef square(n):\n    return n * 2\n' > calc.py
printf 'import calc\nassert calc.double(2) == 4\n' > tests/test_calc.py
git add -A && git commit -q --amend -m Start
sed -i.old 's/n + 2/n + n  # LATER-ANSWER/' calc.py && rm calc.py.old
echo 'assert calc.double(5) == 10' >> tests/test_calc.py
commit "${DOUBLE_MESSAGE:-Double every number}" && git tag double
printf '\n\nzero = 0\n' >> calc.py
echo 'assert calc.double(0) != 7' >> tests/test_calc.py
commit 'Name zero'
sed -i.old 's/n \* 2/n * n/' calc.py && rm calc.py.old
printf '\n\nexponent = 2\n' >> calc.py
printf 'import calc\nassert calc.square(3) == 9 and calc.exponent == 2\n' > tests/test_square.py
commit "${SQUARE_MESSAGE:-Square <b>every</b> number}" && git tag square
mkdir -p .github
echo 'repository: {commands: {verify: [sh check.sh]}}' > .github/factory.yaml
commit 'Add the settings'
