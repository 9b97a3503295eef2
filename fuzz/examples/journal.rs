#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| vetsh::fuzzing::journal(input).expect("the temp folder can be written"));
