#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| vetsh::fuzzing::redact(text));
