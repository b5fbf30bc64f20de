//! Where a network's pretrained weights come from: a file, or a model on Hugging Face.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use labsweep_engine::{Check, Context, Wanted};
use labsweep_learn::{Cnn, Weights};
use ureq::tls::{RootCerts, TlsConfig};

const ROLE: &str = "model.weights";
const EXTENSION: &str = ".safetensors";

/// The file that holds them, or why there is none. A model is downloaded the first time, as the
/// hash of its weights is part of every key.
fn locate(model: &Cnn) -> Result<Option<String>, String> {
    static TRIED: Mutex<BTreeMap<String, Result<String, String>>> = Mutex::new(BTreeMap::new());
    match model.weights() {
        Some(Weights::At(path)) if path.ends_with(EXTENSION) => Ok(Some(path.clone())),
        Some(Weights::At(name)) if !name.is_empty() => {
            let fetch = || {
                download(name).map(|it| it.display().to_string()).map_err(|it| format!("{it:#}"))
            };
            let mut tried = TRIED.lock().unwrap_or_else(PoisonError::into_inner);
            tried.entry(name.clone()).or_insert_with(fetch).clone().map(Some)
        }
        _ => Ok(None),
    }
}

fn download(name: &str) -> Result<PathBuf> {
    let is_word = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        matches!(name.split_once('/'), Some((owner, model)) if [owner, model].iter().all(is_word)),
        "`{name}` is neither a `{EXTENSION}` file nor a model's name, such as `timm/resnet50.a1_in1k`"
    );
    let usual = || Some(std::env::home_dir()?.join(".cache").join("huggingface"));
    let home = std::env::var_os("HF_HOME").map(PathBuf::from).or_else(usual);
    let folder = std::path::absolute(
        home.context("there is no home folder: set HF_HOME")?.join("labsweep"),
    )?;
    let path = folder.join(name.replace('/', "--") + EXTENSION);
    if path.is_file() {
        return Ok(path);
    }
    let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned());
    let url = format!("{}/{name}/resolve/main/model{EXTENSION}", hub.trim_end_matches('/'));
    let fetch = || {
        // The system's certificates, which a university's proxy may have added to.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .timeout_connect(Some(Duration::from_secs(30)));
        let response = config
            .timeout_recv_response(Some(Duration::from_secs(3600)))
            .build()
            .new_agent()
            .get(&url)
            .call()?;
        fs_err::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        std::io::copy(&mut response.into_body().into_reader(), &mut file)?;
        // A page that asks for a login must not be kept as the weights.
        labsweep_learn::check_safetensors(&fs_err::read(file.path())?)?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path).map(drop)?)
    };
    fetch().with_context(|| format!("`{name}` could not be downloaded from {url}"))?;
    Ok(path)
}

pub fn files(model: &Cnn) -> Vec<Wanted> {
    let wanted = |path| Wanted { role: ROLE.to_owned(), patterns: vec![path], side: true };
    locate(model).ok().flatten().map(wanted).into_iter().collect()
}

pub fn check(model: &Cnn, check: &mut Check) {
    if model.weights().is_none_or(|it| *it == Weights::At(String::new())) {
        let published = match model {
            Cnn::Resnet50(_) => "`weights: timm/resnet50.a1_in1k`, ",
            Cnn::MobilenetV2(_) => "`weights: timm/mobilenetv2_100.ra_in1k`, ",
            _ => "",
        };
        let hint = format!(
            "add {published}`weights: FILE{EXTENSION}`, or `weights: random` to start from nothing"
        );
        check.refuse("model", "the network has no weights", hint);
    } else if let Err(reason) = locate(model) {
        check.refuse(
            ROLE,
            reason,
            format!("correct it, or get the weights elsewhere and name their `{EXTENSION}` file"),
        );
    }
}

/// `None` if they are to be random.
pub fn read(task: &Context, model: &Cnn) -> Result<Option<Vec<u8>>> {
    if model.weights() == Some(&Weights::Random) {
        return Ok(None);
    }
    let [file] = task.files(ROLE) else { anyhow::bail!("`weights` must name one file") };
    Ok(Some(fs_err::read(&file.path)?))
}
