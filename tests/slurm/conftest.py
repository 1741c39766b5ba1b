"""A real one-node Slurm, run from a temporary directory with every listener on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, description, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.2)


def get_stdout(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


@pytest.fixture(scope="session")
def slurm():
    # Short, since a socket's path has a limit.
    directory, host, user = (
        Path(tempfile.mkdtemp()),
        socket.gethostname().split(".")[0],
        getpass.getuser(),
    )
    (directory / "key").write_bytes(os.urandom(128))
    (directory / "key").chmod(0o600)
    (directory / "mail").write_text(f'#!/bin/sh\necho "$@" >> {directory}/mailbox\n')
    (directory / "mail").chmod(0o755)
    (directory / "mailbox").touch()
    (directory / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={find_free_port()}
SlurmdPort={find_free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge,cred_expire=5
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MailProg={directory}/mail
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=2000
PartitionName=all Nodes={host} Default=YES DefMemPerCPU=200
""")
    files = [
        f"--{name}={directory}/{file}"
        for name, file in [
            ("socket", "munge"),
            ("key-file", "key"),
            ("pid-file", "munge.pid"),
            ("seed-file", "seed"),
        ]
    ]
    daemons = []
    with pytest.MonkeyPatch.context() as patch, (directory / "log").open("w") as log:
        patch.setenv("SLURM_CONF", str(directory / "slurm.conf"))
        patch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
        try:
            for command in [
                ["munged", "--foreground", "--force", *files],
                ["slurmctld", "-D"],
                ["slurmd", "-D"],
            ]:
                daemons.append(subprocess.Popen(command, stdout=log, stderr=log))
                wait_until((directory / "munge").exists, "munge")
            wait_until(
                lambda: get_stdout("sinfo", "-h", "-o%t") == "idle",
                f"the node; see {directory}/log",
            )
            yield directory
            subprocess.run(["scancel", "--user", user], check=False)
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
    shutil.rmtree(directory)
