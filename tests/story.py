"""A long test in named steps. Each builds on the one before, so none is a test of its own."""

from inspect import signature


class Story(list):
    def step(self, function):
        self.append(function)
        return function

    def run(self, request):
        """A step takes fixtures as a test does, and gets a `tmp_path` to itself."""
        for step in self:
            own = {"tmp_path": request.getfixturevalue("tmp_path_factory").mktemp("step")}
            step(
                *(
                    own.get(name) or request.getfixturevalue(name)
                    for name in signature(step).parameters
                )
            )
