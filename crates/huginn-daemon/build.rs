//! Lets the tests of upstream's vectors be reported as ignored, rather than passed, when the vectors are not at hand.

fn main() {
    println!("cargo::rerun-if-env-changed=FORKDESK_HUGINN_VECTORS");
    println!("cargo::rustc-check-cfg=cfg(huginn_vectors)");
    if std::env::var_os("FORKDESK_HUGINN_VECTORS").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=huginn_vectors");
    }
}
