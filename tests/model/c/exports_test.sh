#!/usr/bin/env bash
# exports_test.sh LIBRARY HEADER: the library exports the header's functions and nothing else; the header is plain C99.
set -euo pipefail
diff <(nm --dynamic --defined-only --format=just-symbols "$1" | sort) <(grep -oP 'titrate_\w+(?=\()' "$2" | sort)
"${CC:-cc}" -std=c99 -Wall -Wextra -pedantic-errors -Werror -fsyntax-only -x c "$2"
