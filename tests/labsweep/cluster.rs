//! A private Slurm of one node, on loopback.

use std::fs;
use std::io::Read;
use std::net::{TcpListener, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::lab::{Lab, Ran};

pub struct Cluster {
    daemons: Vec<Child>,
    home: Lab,
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed().as_secs() < 120, "it never came to be");
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Cluster {
    /// Its arrays have at most five elements.
    pub fn start() -> Self {
        let mut cluster = Self { daemons: Vec::new(), home: Lab::new("") };
        let folder = cluster.home.path("").display().to_string();
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        let host = host.trim().split('.').next().unwrap();
        // The daemons listen only where the host's name leads, which on Debian is loopback.
        let mut addresses = (host, 0).to_socket_addrs().unwrap();
        let address = addresses.find(|it| it.is_ipv4()).unwrap().ip();
        let listeners = [(); 2].map(|()| TcpListener::bind((address, 0)).unwrap());
        let [controller, node] = listeners.map(|it| it.local_addr().unwrap().port());
        let mut key = [0; 64];
        fs::File::open("/dev/urandom").unwrap().read_exact(&mut key).unwrap();
        cluster.home.write("munge.key", key);
        fs::set_permissions(format!("{folder}munge.key"), PermissionsExt::from_mode(0o600))
            .unwrap();
        let settings = format!(
            "ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}munge.socket
StateSaveLocation={folder}state
SlurmdSpoolDir={folder}spool
SlurmctldPidFile={folder}slurmctld.pid
SlurmdPidFile={folder}slurmd.pid
SlurmctldLogFile={folder}slurmctld.log
SlurmdLogFile={folder}slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=5
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=8 RealMemory=8000
PartitionName=main Nodes=node Default=YES
"
        );
        cluster.home.write("slurm.conf", settings);
        let files = ["socket=munge.socket", "key-file=munge.key", "pid-file=pid", "seed-file=seed"];
        let files = files.map(|it| format!("--{}", it.replace('=', &format!("={folder}"))));
        cluster.spawn(Command::new("munged").args(["--foreground", "--force"]).args(files));
        wait_until(|| cluster.home.path("munge.socket").exists());
        cluster.spawn(Command::new("slurmctld").arg("-D"));
        cluster.spawn(Command::new("slurmd").args(["-D", "-N", "node"]));
        wait_until(|| cluster.call(&["sinfo", "--noheader", "--format=%T"]).out.trim() == "idle");
        cluster
    }

    fn spawn(&mut self, daemon: &mut Command) {
        let daemon = self.aim(daemon).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.daemons.push(daemon.unwrap());
    }

    /// Points a command at this cluster.
    pub fn aim<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("SLURM_CONF", self.home.path("slurm.conf"))
    }

    pub fn call(&self, words: &[&str]) -> Ran {
        let mut command = Command::new(words[0]);
        self.aim(command.args(&words[1..])).current_dir(self.home.path("")).output().unwrap().into()
    }

    /// The ids of the jobs in these states.
    pub fn jobs(&self, states: &str) -> Vec<String> {
        let listed = self.call(&["squeue", "--noheader", "--array", "--format=%i", "-t", states]);
        listed.out.lines().map(str::to_owned).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.daemons.len() == 3 {
            self.call(&["scancel", "--partition=main"]);
            let started = Instant::now();
            while !self.jobs("R,CG").is_empty() && started.elapsed().as_secs() < 20 {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
    }
}
