from notebook_agent.repairs.reading import layout


def test_a_long_file_is_looked_at_a_few_times_and_not_once_for_each_row(monkeypatch):
    looked, is_number = [], layout.is_number
    monkeypatch.setattr(layout, "is_number", lambda cell: looked.append(cell) or is_number(cell))
    found = layout.layout_of("a;b\n" + "1,5;2\n" * 300)
    assert found.marks() == (",", "", True)
    assert len(looked) < 5 * 600
