fn main() {
    // The migrations are compiled in, and a new file must trigger a build.
    println!("cargo::rerun-if-changed=../../migrations");
}
