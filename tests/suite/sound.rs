//! Playback against a real PulseAudio server with a null sink, which the test starts for itself.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::pty::Pty;
use crate::support::{Sandbox, assert_near, column};

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs pulseaudio and parec"]
fn a_click_and_its_time_stamp_agree() {
    let sandbox = Sandbox::new();
    let clicks = [1.0, 2.5, 4.0];
    let is_click = |n: u32| {
        clicks
            .iter()
            .any(|click| (0.0..0.005).contains(&(f64::from(n) / 48_000.0 - click)))
    };
    sandbox.write_wav(
        "a.wav",
        48_000,
        (0..5 * 48_000).map(|n| if is_click(n) { 0.9 } else { 0.0 }),
    );
    sandbox.write(
        "workspace.toml",
        "rate = 100\n[songs]\naudio = '{song}.wav'\nratings = '{song}-{rater}.csv'",
    );
    let socket = sandbox.path("socket");
    let server = format!("unix:{}", socket.display());
    let spawn = |program: &str, arguments: &[&str]| {
        Process(
            Command::new(program)
                .args(arguments)
                .envs(sandbox.environment())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    sandbox.write(".home/run/made", "");
    let protocol = format!(
        "module-native-protocol-unix auth-anonymous=1 socket={}",
        socket.display()
    );
    let _server = spawn(
        "pulseaudio",
        &[
            "-n",
            "--exit-idle-time=-1",
            "--disable-shm",
            "-L",
            "module-null-sink sink_name=null",
            "-L",
            &protocol,
        ],
    );
    let started = Instant::now();
    while !socket.exists() && started.elapsed() < Duration::from_secs(20) {
        std::thread::sleep(Duration::from_millis(50));
    }
    let mut monitor = spawn(
        "parec",
        &[
            "-s",
            &server,
            "-d",
            "null.monitor",
            "--format=u8",
            "--channels=1",
            "--latency-msec=5",
        ],
    );
    let (mut heard, mut block) = (monitor.0.stdout.take().unwrap(), [0; 64]);
    heard.read_exact(&mut block).unwrap();

    let mut pty = Pty::shell(
        &sandbox,
        &format!("PULSE_SERVER={server} exec \"$0\" rate --rater p --no-tutorial"),
    );
    pty.wait_for("song 1 of 1");
    pty.send(" ");
    // A perfect listener presses a key the instant that each click is heard.
    for _ in clicks {
        for is_loud in [false, true] {
            while block.iter().any(|&sample| sample > 200) != is_loud {
                heard.read_exact(&mut block).unwrap();
            }
        }
        pty.send("\x1b[C");
    }
    drop(monitor);
    pty.wait_for("last song");
    let csv = sandbox.read("a-p.csv");
    let (times, values) = (column(&csv, "time"), column(&csv, "valence"));
    let stamps: Vec<f64> = (1..values.len())
        .filter(|&row| values[row] != values[row - 1])
        .map(|row| times[row])
        .collect();
    println!("clicks at {clicks:?} s were stamped at {stamps:?} s");
    assert_eq!(stamps.len(), clicks.len());
    stamps
        .into_iter()
        .zip(clicks)
        .for_each(|(stamp, click)| assert_near(stamp, click, 0.1));
}
