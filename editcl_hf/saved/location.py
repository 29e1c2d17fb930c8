"""Where a model was loaded from, so that the files beside its weights come from the same place."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from transformers.utils import CONFIG_NAME, cached_file, extract_commit_hash

HUB_ARGUMENTS = ("cache_dir", "force_download", "local_files_only", "token", "revision", "subfolder", "proxies")


@dataclasses.dataclass(frozen=True)
class Location:
    """A folder or a Hub id, with the arguments that fetch its files. `name` is empty for a model that is new."""

    name: str = ""
    hub: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    variant: str | None = None

    @classmethod
    def of(cls, name: Any, arguments: Mapping[str, Any]) -> Self:
        """From `from_pretrained`'s arguments. It still holds once a branch has moved, or the working folder has."""
        hub = {
            key: arguments[key] for key in HUB_ARGUMENTS if key != "force_download" and arguments.get(key) is not None
        }
        if os.path.isdir(name):
            return cls(os.path.abspath(name), hub, arguments.get("variant"))
        if commit := extract_commit_hash(str(cls(str(name), hub).file(CONFIG_NAME) or ""), None):
            hub["revision"] = commit
        return cls(str(name), hub, arguments.get("variant"))

    def file(self, name: str) -> Path | None:
        """None if there is no such file, or it cannot be fetched."""
        try:
            return Path(cached_file(self.name, name, **self.hub)) if self.name else None
        except (OSError, ValueError, TypeError):
            return None

    def __str__(self) -> str:
        return "/".join(filter(None, [self.name, self.hub.get("subfolder")]))

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model holds no one's access token."""
        return type(self), (self.name, {key: value for key, value in self.hub.items() if key != "token"}, self.variant)
