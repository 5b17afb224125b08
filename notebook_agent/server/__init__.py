"""The Jupyter server extension: routes over the pipeline, with no logic of their own."""
