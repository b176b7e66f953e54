//! A large mind through `hexis export` and `hexis import`, and the format's own vectors.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::time::Duration;

use hexis_contract::{ExchangeFormat, Protected};
use hexis_hmx::{Section, Writer, audit_digest, content_hash, exact, section_digest};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use crate::figure::{Figure, time};

const SIZES: [u32; 2] = [100_000, 1_000_000];

pub fn measure(is_postgres: bool) -> Vec<Figure> {
    let (mut figures, mut times) = (Vec::new(), Vec::<[Duration; 2]>::new());
    for size in SIZES {
        let postgres = is_postgres.then(Postgres::start);
        let mut gateway =
            Gateway::on_database(&postgres.as_ref().map_or("sqlite".to_owned(), Postgres::url));
        write_mind(&gateway.path("in.jsonl"), size);
        let run = |gateway: &Gateway, line: &str| {
            let took = time(|| assert!(gateway.command(line).output().unwrap().status.success()));
            (took, gateway.process.memory("VmHWM"))
        };
        let (import, import_peak) = run(&gateway, "import in.jsonl --mind --confirm-intent port");
        // After an import it indexes and embeds, which is not what is measured.
        gateway.restart();
        let (export, export_peak) = run(&gateway, "export --mind -o out.jsonl");
        for (verb, took, peak) in [("import", import, import_peak), ("export", export, export_peak)]
        {
            let figure = Figure::seconds(format!("{verb} of {size} memories"), took);
            figures.push(if size == SIZES[0] { figure.under(10.0) } else { figure });
            figures.push(Figure::mib("  gateway at most, resident", peak).under(100.0));
        }
        times.push([import, export].map(|took| took / size));
    }
    for (place, verb) in ["import", "export"].into_iter().enumerate() {
        let what = format!("{verb}: time for each memory, the larger against the smaller");
        figures.push(Figure::ratio(what, times[1][place], times[0][place]).at_most(1.1));
    }
    figures
}

/// `HMX` names a folder that has the Python Hexis's digest vectors in `vectors/`.
pub fn measure_vectors() -> Vec<Figure> {
    let Some(root) = std::env::var_os("HMX") else {
        println!("  Set HMX to a folder with the format's vectors.");
        return Vec::new();
    };
    let files = fs::read_dir(Path::new(&root).join("vectors")).unwrap();
    let files =
        files.map(|file| exact::parse(&fs::read_to_string(file.unwrap().path()).unwrap()).unwrap());
    let vectors: Vec<Value> =
        files.flat_map(|file| file["vectors"].as_array().unwrap().clone()).collect();
    let matches = |vector: &&Value| {
        let input = &vector["input"];
        let records = input.as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        vector["expected_digest"]
            == vector["section"].as_str().map_or_else(
                || audit_digest(input),
                |name| section_digest(name.parse().unwrap(), records),
            )
    };
    let matched = vectors.iter().filter(matches).count() as f64;
    vec![Figure::new("digest vectors that match", matched, "").at_least(vectors.len() as f64)]
}

/// Each memory has the fields that the Python Hexis writes, and each tenth one an episode and a relationship.
fn write_mind(path: &Path, size: u32) {
    let id = "exp_0123456789abcdef";
    let records =
        |section| if section == Protected::Narrative { vec![json!({})] } else { Vec::new() };
    let digests = Protected::ALL.map(|it| (it.to_string(), section_digest(it, &records(it))));
    let at = "2026-01-31T08:00:00.123456+00:00";
    let envelope = json!({
        "hmx_version": "1.7", "export_id": id, "export_intent": "port", "exported_at": at,
        "source": {"instance_id": "a", "schema_version": "1", "embedding_model": "m", "embedding_dimension": 3, "hexis_lineage_id": "l"},
        "section_digests": Value::from_iter(digests),
    });
    let mut writer =
        Writer::new(BufWriter::new(File::create(path).unwrap()), ExchangeFormat::Jsonl, &envelope)
            .unwrap();
    let name = |number: u32| format!("{id}:{number:036}");
    let memory = |number: u32| {
        let content = format!(
            "On walk {number} we talked about the garden, and agreed to move the roses to the south wall before the frost."
        );
        json!({
            "ref": name(number), "type": "episodic", "status": "active", "content_hash_v1": content_hash(&content),
            "content": content, "importance": 0.5, "trust_level": 0.7, "decay_rate": 0.01, "created_at": at,
            "updated_at": at, "valid_from": null, "valid_until": null, "access_count": 2, "last_accessed": at,
            "source_attribution": {"kind": "conversation"}, "metadata": {"emotional_valence": 0.1},
            "provenance": {"acquisition_mode": "experienced", "origin_instance": "a", "origin_id": number.to_string(), "import_chain": [], "modification_chain": []},
        })
    };
    let episode = |first: u32| json!({"ref": name(size + first), "memory_refs": Value::from_iter((first..first + 10).map(name))});
    let edge = |first: u32| json!({"source_ref": name(first), "target_ref": name(first + 1), "edge_type": "TEMPORAL_NEXT"});
    let sections: [(_, _, &dyn Fn(u32) -> Value); 3] = [
        (Section::Memories, 1, &memory),
        (Section::Episodes, 10, &episode),
        (Section::Relationships, 10, &edge),
    ];
    for (section, step, record) in sections {
        writer.begin(section).unwrap();
        (0..size).step_by(step).for_each(|number| writer.record(record(number)).unwrap());
    }
    Protected::ALL
        .into_iter()
        .for_each(|section| writer.begin(Section::Protected(section)).unwrap());
    writer.finish().unwrap();
}
