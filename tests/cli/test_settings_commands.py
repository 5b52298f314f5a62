import pytest

from mmic.desk import accounts
from mmic.errors import MmicError
from mmic.models.registry import check_settings
from mmic.project import Project


@pytest.mark.parametrize("name", ["fast", "paper", "all-models", "original-encoders"])
def test_a_preset_changes_the_settings_and_keeps_them_valid(mmic, name):
    old_settings = Project.find().settings
    mmic("preset", name)
    project = Project.find()
    check_settings(project.settings)
    assert project.settings != old_settings
    assert "# Every setting that changes a result" in project.params.read_text()


def test_a_removed_reviewer_loses_their_session_and_cannot_sign_in(mmic):
    project = Project.find()
    accounts.add_reviewer(project, "Ayanda", "correct horse")
    token = accounts.sign_in(project, "Ayanda", "correct horse")
    assert accounts.session_of(project, token)["reviewer"] == "Ayanda"
    mmic("desk", "remove-user", "ayanda")
    assert accounts.session_of(project, token) is None
    with pytest.raises(MmicError, match="password is wrong"):
        accounts.sign_in(project, "Ayanda", "correct horse")
    with pytest.raises(MmicError, match="no reviewer"):
        mmic("desk", "remove-user", "Ayanda")
