import errands
from errands.kinds.retail.compose import voice

VISITS = """
[[task]]
request = "I need a folding umbrella."
buy = { category = "Umbrellas", style = "folding", color = "not black", budget = 40 }

[[task]]
request = "Which umbrella would you recommend?"
recommend = { category = "Umbrellas", budget = 40 }

[[task]]
request = "I'm after an umbrella for $1 at most."
nothing_fits = { category = "Umbrellas", budget = 1 }
"""


def test_the_customer_answers_every_wording_of_the_reference_play_alike(monkeypatch, tmp_path):
    (tmp_path / "tasks.toml").write_text(VISITS)
    wordings = voice._PHRASING.assistant

    def answers(at):
        def assistant(self, key, /, **values):
            return voice._filled(wordings[key][at % len(wordings[key])], values)

        monkeypatch.setattr(voice.Voice, "assistant", assistant)
        suites = [
            errands.compose(kind="retail", tasks=tmp_path / "tasks.toml"),
            errands.compose(n=4, kind="retail", level=4, families="aftercare"),
        ]
        plays = (suite.play(task.id, task.solution) for suite in suites for task in suite.tasks)
        return [[entry.observed() for entry in play.ledger if entry.name == "message"] for play in plays]

    first = answers(0)
    for at in range(1, max(map(len, wordings.values()))):
        assert answers(at) == first, f"wording {at}"
