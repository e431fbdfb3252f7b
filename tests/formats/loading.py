from tests.support import write
from wsserver import Limits
from wsserver.limits import Budget
from wsserver.sources.folder import Folder


class Loaded:
    def __init__(self, root, files, format=None):
        folder = Folder(write(root, files), Limits(), format)
        snapshot = folder.load()
        self.prompts = snapshot.prompts
        self.formats = {name: origin.format for name, origin in folder.origins.items()}
        self.problems = [str(problem) for problem in snapshot.problems]

    def render(self, name, /, **arguments):
        return self.prompts[name].render(arguments, Budget(Limits()))

    def chat(self, name, /, **arguments):
        return [(each.role, each.content) for each in self.render(name, **arguments).messages]

    def arguments(self, name):
        return {argument.name: argument for argument in self.prompts[name].arguments}
