"""Code that runs inside the user's kernel or its shadow.

It is sent as source, so it runs on Python 3.9, imports only the standard library and its siblings
(with relative imports), and reaches pandas and the like through `sys.modules` or lazily.
"""
