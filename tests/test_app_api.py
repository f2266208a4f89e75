from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import REFLECTION, SAID
from gradio_client import Client
from gradio_client.exceptions import AppError

from kbart.app.practice import read_bank


def test_named_endpoints_are_the_whole_api(address):
    client = Client(address, verbose=False)
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/reflect", "/score", "/search"}
    assert client.predict(SAID, api_name="/reflect")["reflections"][0]["text"] == REFLECTION
    assert client.predict(SAID, REFLECTION, api_name="/score")["kind"] == "complex reflection"
    assert client.predict("lungs", entity="wine", api_name="/search")[0]["text"].startswith("Wine")


def test_twenty_visitors_each_get_their_own_answer(address):
    def visit(number):
        said = "so " * number + "smoking"
        return Client(address, verbose=False).predict(said, use="generated", api_name="/reflect")["knowledge"][0]

    with ThreadPoolExecutor(20) as visitors:
        assert [branch["start"] for branch in visitors.map(visit, range(20))] == [3 * at for at in range(20)]


def test_an_error_is_explained_and_not_logged(address, capfd):
    with pytest.raises(AppError, match="over the limit of 20,000"):
        Client(address, verbose=False).predict("secret " * 4000, api_name="/reflect")
    with pytest.raises(AppError, match="in place of Ana and Secret"):
        Client(address, verbose=False).predict("Ana: Hello.\nSecret: Hi.", api_name="/reflect")
    assert "secret" not in "".join(capfd.readouterr()).lower()


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "I smoke, a lot.\r\n\r\n"), ("a.csv", "My list\n\nStatement\nI smoke, a lot.\n")]
)
def test_a_trainers_statements(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_bank(tmp_path / name) == {"Your statements": ["I smoke, a lot."]}


def test_a_topic_is_one_however_it_is_typed(tmp_path):
    (tmp_path / "bank.csv").write_text("topic,text\nDiet,I snack.\ndiet.,I skip lunch.\n")
    assert read_bank(tmp_path / "bank.csv") == {"Diet": ["I snack.", "I skip lunch."]}
