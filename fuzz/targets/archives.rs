//! Fuzzes packed charts, to reach the unpacking, the loading of subcharts and the values schema.
//!
//! Nearly every change to a compressed file breaks its checksum. So input that is not compressed is
//! packed first, as files of which each starts with a line `# file: NAME`.
#![no_main]

use flate2::Compression;
use flate2::write::GzEncoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const PARENT: &str = "apiVersion: v2\nname: parent\nversion: 1.0.0\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let directory = tempfile::tempdir().expect("a temporary directory can be made");
    let archive = if bytes.starts_with(&GZIP_MAGIC) {
        bytes.to_vec()
    } else {
        pack(&String::from_utf8_lossy(bytes))
    };
    // As a subchart, an archive that cannot be read gives a finding and not a failed run.
    let chart = directory.path();
    let written = std::fs::create_dir(chart.join("charts"))
        .and_then(|()| std::fs::write(chart.join("Chart.yaml"), PARENT))
        .and_then(|()| std::fs::write(chart.join("charts/web-1.0.0.tgz"), archive));
    written.expect("the chart can be written");
    vpalint_fuzz::check_directory(chart);
});

fn pack(text: &str) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for file in text.split("# file: ").skip(1) {
        let (name, content) = file.split_once('\n').unwrap_or((file, ""));
        // The name is written as it is, since the crate would refuse one that leaves the archive.
        let mut header = tar::Header::new_gnu();
        for (slot, byte) in header.as_old_mut().name.iter_mut().zip(name.bytes()) {
            *slot = byte;
        }
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder
            .append(&header, content.as_bytes())
            .expect("memory can be written");
    }
    let packed = builder.into_inner().and_then(GzEncoder::finish);
    packed.expect("memory can be written")
}
