"""PyTorch. More of it is in `tests/working/test_tensors.py`."""

TORCH = "import torch\n---\n"

EXAMPLES = {
    "array_for_tensor: a function": (TORCH + "result = torch.sigmoid(np.zeros(1))", [0.5]),
    "view_of_scattered: a transpose": (
        TORCH + "result = torch.eye(2)[[0, 0]].T.view(4)",
        [1, 1, 0, 0],
    ),
}
