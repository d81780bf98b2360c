"""import-linter holds the layers. This holds that no modules import each other in a circle, even lazily."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("errands", cache_dir=None)
    # The package's own module names its public functions for type checkers, and imports them only when they are used.
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules - {"errands"}}
    assert len(list(TopologicalSorter(imports).static_order())) >= len(imports) > 100
