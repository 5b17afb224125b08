import pytest

from notebook_agent.fix import Fix
from notebook_agent.settings import Settings

SETUP = "import pandas as pd"
TABLE = "orders = pd.DataFrame({'amount_gross': [120], 'amount_net': [100]})"
FAILING = "revenue = orders['amount'].sum()"


async def test_the_house_rules_checks_choose_between_candidates(fixed):
    rules = {"house-rules.toml": '[[checks]]\nrule = "No VAT."\ncode = "revenue == 100"'}
    out = await fixed(SETUP, TABLE, FAILING, files=rules)
    assert out.edits == [FAILING.replace("amount", "amount_net")], out
    assert "keeps the house rules" in out.proposal.evidence[0]


async def test_a_check_that_both_candidates_pass_settles_nothing(fixed):
    rules = {"house-rules.toml": '[[checks]]\nrule = "Positive."\ncode = "revenue > 0"'}
    assert (await fixed(SETUP, TABLE, FAILING, files=rules)).verdict == "ask"


async def test_the_notebooks_words_choose_with_a_doubt_that_quotes_them(fixed):
    out = await fixed("md:# Revenue\nWe report the net amount.", SETUP, TABLE, FAILING)
    assert (out.verdict, out.edits) == ("review", [FAILING.replace("amount", "amount_net")]), out
    assert "“We report the net amount.”" in out.concerns


@pytest.mark.parametrize("text", ["Revenue is not the gross amount.", "Net or gross.", "Revenue."])
async def test_words_that_deny_or_name_both_leave_the_question(fixed, text):
    assert (await fixed(f"md:{text}", SETUP, TABLE, FAILING)).verdict == "ask"


async def test_a_typo_is_still_offered_unverified_when_a_trial_is_refused(play):
    notebook, failure = await play("total = 1", "print(totl)")
    fix = Fix(notebook.kernel, failure, Settings(protection="guard"))
    fix.start()
    proposal = await fix.finished()
    assert (proposal.verdict, proposal.patch.edits[0].source) == ("unverified", "print(total)")
