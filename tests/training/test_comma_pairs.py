from comma_pairs import write_pairs

from editcl_hf.data import load_pairs


def test_a_source_loses_its_commas_but_not_those_of_a_number(tmp_path):
    write_pairs(['"Yes, 1,200 came," she said, smiling.'], tmp_path / "pairs.csv")
    assert list(load_pairs(tmp_path / "pairs.csv")) == [
        {
            "source": '"Yes 1,200 came," she said smiling.',
            "target": '"Yes, 1,200 came," she said, smiling.',
            "mode": "commas",
        }
    ]
