"""The processes behind a shadow.

`split` forks the live kernel into a `template`. For each shadow that forks a `keeper`, which forks
the jailed `worker`. `starter` stands in where there is no fork, and `relay` on a remote machine.
"""
