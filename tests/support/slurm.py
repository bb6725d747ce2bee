"""A one-node Slurm in network and host-name namespaces of its own, so nothing listens outside."""

import contextlib
import subprocess

from support.host import environment
from support.processes import wait_until

SETTINGS = {
    "ClusterName": "test",
    "SlurmctldHost": "localhost(127.0.0.1)",
    "SlurmUser": "root",
    "AuthType": "auth/munge",
    "AuthInfo": "socket={0}/munge.sock",
    "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "MpiDefault": "none",
    "MailProg": "/bin/true",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU",
    "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,sched_min_interval=0",
    "SlurmdParameters": "config_overrides",
    "StateSaveLocation": "{0}/state",
    "SlurmdSpoolDir": "{0}/spool",
    "SlurmctldPidFile": "{0}/slurmctld.pid",
    "SlurmdPidFile": "{0}/slurmd.pid",
    "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=2",
    "PartitionName": "test Nodes=ALL Default=YES State=UP",
}
PROGRAMS = ["unshare", "nsenter", "ip", "munged", "mungekey", "slurmctld", "slurmd", "sbatch"]
PREPARE = "hostname localhost; ip link set lo up; ip addr add 127.0.0.2/8 dev lo; echo; exec cat"


class Slurm(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.env = environment(SLURM_CONF=folder / "slurm.conf")
        self.inside = []

    def start(self):
        folder = self.folder
        lines = (f"{key}={value.format(folder)}\n" for key, value in SETTINGS.items())
        (folder / "slurm.conf").write_text("".join(lines))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = self.daemon("unshare", "-n", "-u", "sh", "-ec", PREPARE, **pipes)
        assert holder.stdout.readline(), "cannot make namespaces"
        self.inside = ["nsenter", "-n", "-u", "-t", str(holder.pid)]
        self.run("mungekey", "-c", "-k", folder / "munge.key")
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log"))
        self.daemon("munged", "-F", "-f", f"--socket={folder}/munge.sock", *files)
        wait_until((folder / "munge.sock").exists)
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: self.run("sinfo", "-h", "-o%t", check=False).strip() == "idle")
        self.callback(self.drain)

    def daemon(self, *command, **pipes):
        log = self.enter_context(open(self.folder / f"{command[0]}.out", "w"))
        options = {"stdout": log, "stderr": log, "env": self.env, **pipes}
        process = self.enter_context(subprocess.Popen([*self.inside, *command], **options))
        self.callback(process.terminate)
        return process

    def run(self, *command, check=True):
        words = [*self.inside, *map(str, command)]
        done = subprocess.run(words, env=self.env, capture_output=True, text=True, timeout=120)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def wait(self):
        wait_until(lambda: not self.run("squeue", "-h").strip(), 180)

    def drain(self):
        self.run("scancel", "--partition=test")
        self.wait()
