# Copy this to .github/workflows/ in your assistant's repository. It fails a pull request that makes the assistant worse.
#
# It needs `errands` in requirements.txt, your agent in agent.py, a current export in products_export.csv, and a baseline:
#
#     errands run --kind retail --catalog products_export.csv --level 1,2,4 -n 200 --agent agent.py --out baseline
name: assistant
on: pull_request
permissions:
  contents: read

jobs:
  errands:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt

      - name: Carry the baseline's tasks over to today's catalog
        run: errands compose --like baseline --catalog products_export.csv --out suite

      - name: Run the assistant
        run: errands run suite --agent agent.py --out branch

      - name: Report each episode
        if: ${{ !cancelled() }}
        run: errands report branch --junit results/episodes.xml --markdown "$GITHUB_STEP_SUMMARY"

      - name: Fail if it is worse
        run: errands compare baseline branch --fail-if-worse 0.05 --junit results/gate.xml --markdown "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: errands
          path: results
