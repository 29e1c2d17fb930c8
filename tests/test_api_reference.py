import api_reference


def test_the_page_is_what_the_code_says():
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.page(), "run training/api_reference.py"
