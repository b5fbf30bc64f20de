//! `device: gpu`, in builds with the back end and without.

use crate::lab::Lab;

fn on_the_gpu() -> Lab {
    Lab::new(
        "sweep: {device: [cpu, gpu]}
nodes:
  raw: {type: simulate, signal: {type: noise, samples: 24, length: 4}}
  parts: {type: split, input: raw, parts: {test: 0.25}}
  net: {type: train, input: parts, task: classification, model: {type: gru, hidden: 3}, epochs: 2, device: $device}
",
    )
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_the_back_end_says_how_to_get_it() {
    on_the_gpu().call(&["check", "e.yaml"]).exits(2).says("--features gpu");
}

#[cfg(feature = "gpu")]
#[test]
fn both_devices_predict_alike() {
    let rows = on_the_gpu().show("net");
    let (cpu, gpu) = rows.split_at(24);
    for (cpu, gpu) in cpu.iter().zip(gpu) {
        assert_eq!((&*cpu["device"], &*gpu["device"]), ("cpu", "gpu"));
        let class = cpu.keys().find(|name| name.starts_with("p(")).unwrap();
        let [cpu, gpu] = [cpu, gpu].map(|row| row[class].parse::<f64>().unwrap());
        assert!((cpu - gpu).abs() < 1e-4);
    }
}

#[cfg(all(feature = "gpu", target_os = "linux"))]
#[test]
fn without_an_adapter_it_says_so() {
    let lab = on_the_gpu();
    let mut command = lab.command(&["run", "e.yaml"]);
    for drivers in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        command.env(drivers, lab.path("no driver"));
    }
    crate::lab::Ran::from(command.output().unwrap()).exits(1).says("no adapter was found");
}
