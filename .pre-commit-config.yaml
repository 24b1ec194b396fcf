# The checks of `make lint`, with the tools and versions that it installs. Turn them on with `pre-commit install`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^src/.*\.py$
        pass_filenames: false
      - id: layers
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: ^src/.*\.py$
        pass_filenames: false
      - id: keys
        name: no key or ledger outside the tests
        entry: This looks like a key or a ledger, which must stay out of git
        language: fail
        files: \.(key|ledger)$
        exclude: ^tests/
