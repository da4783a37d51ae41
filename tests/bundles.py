"""Other versions of the bundled models, made without training."""

from shaftwatch.inference.bundle import build_bundle, starter_bundle


def variant(bundle=None, **fields):
    """The same networks under another manifest."""
    bundle = bundle or starter_bundle()
    return build_bundle(bundle.header.model_copy(update=fields), bundle.files)


def confused(**fields):
    """It calls a gear fault `cage`, and is otherwise the starter."""
    swap = {"gear": "cage", "cage": "gear"}
    labels = tuple(swap.get(label, label) for label in starter_bundle().manifest.labels)
    return variant(labels=labels, **fields)
