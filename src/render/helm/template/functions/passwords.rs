//! Implements the two cryptographic functions of Sprig that need no random numbers.

use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockDecryptMut, KeyIvInit};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::call::{Call, Written};
use super::encoding::decode_base64;
use super::function::Function;
use super::function::Parameter::{Int, Str};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::Value;

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "derivePassword",
        &[Int, Str, Str, Str, Str],
        derive_password,
    ),
    Function::new("decryptAES", &[Str, Str], decrypt),
];

/// Deriving a password is slow by design. Past this many in one template, the result is unknown.
const MOST_DERIVATIONS: usize = 4;
/// How many steps one derivation counts for, which bounds their number in a release.
const DERIVATION_STEPS: usize = 200_000;

/// Implements the Master Password algorithm.
fn derive_password<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    // The counter is a `uint32`, and no function or value has that type.
    let is_constant = call.written.first() == Some(&Written::Constant);
    let Some(counter) = u32::try_from(call.int(0)?).ok().filter(|_| is_constant) else {
        return mistake("`derivePassword` needs a counter that is written as a number from 0 on");
    };
    let style = call.str(1)?;
    let Some(shapes) = password_shapes(style) else {
        return call.string(&format!("cannot find password template {style}"));
    };
    call.observed.derived_passwords += 1;
    if call.observed.derived_passwords > MOST_DERIVATIONS {
        return call.unknown();
    }
    call.heap.spend_steps(DERIVATION_STEPS)?;
    let mut key = [0; 64];
    let costs = scrypt::Params::new(15, 8, 2, key.len()).expect("the costs are valid");
    scrypt::scrypt(
        call.str(2)?.as_bytes(),
        &salted(call.str(3)?),
        &costs,
        &mut key,
    )
    .expect("the key has a valid length");
    let mut hash = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
    hash.update(&salted(call.str(4)?));
    hash.update(&counter.to_be_bytes());
    let seed = hash.finalize().into_bytes();
    let shape = &shapes[usize::from(seed[0]) % shapes.len()];
    let mut password = String::new();
    for (class, &byte) in shape.chars().zip(&seed[1..]) {
        let choices = class_members(class).as_bytes();
        password.push(char::from(choices[usize::from(byte) % choices.len()]));
    }
    call.string(&password)
}

fn salted(name: &str) -> Vec<u8> {
    let length = (name.len() as u32).to_be_bytes();
    [
        "com.lyndir.masterpassword".as_bytes(),
        &length[..],
        name.as_bytes(),
    ]
    .concat()
}

/// Lists the shapes that a password of this style may have, with a letter for each character's class.
fn password_shapes(style: &str) -> Option<Vec<String>> {
    let shapes: &[&str] = match style {
        "maximum" => &["anoxxxxxxxxxxxxxxxxx", "axxxxxxxxxxxxxxxxxno"],
        "long" => return Some(long_shapes()),
        "medium" => &["CvcnoCvc", "CvcCvcno"],
        "short" => &["Cvcn"],
        "basic" => &["aaanaaan", "aannaaan", "aaannaaa"],
        "pin" => &["nnnn"],
        _ => return None,
    };
    Some(shapes.iter().map(|shape| shape.to_string()).collect())
}

/// A long password is three syllables, with a digit and a symbol after one of them.
fn long_shapes() -> Vec<String> {
    let mut shapes = Vec::new();
    // Each bit says that one syllable ends in a consonant.
    for closed in [0b000, 0b001, 0b010, 0b100, 0b011, 0b110, 0b101] {
        let syllables =
            [0b001, 0b010, 0b100].map(|bit| if closed & bit == 0 { "Cvcv" } else { "Cvcc" });
        for count in 1..=syllables.len() {
            shapes.push(format!(
                "{}no{}",
                syllables[..count].concat(),
                syllables[count..].concat()
            ));
        }
    }
    shapes
}

fn class_members(class: char) -> &'static str {
    match class {
        'C' => "BCDFGHJKLMNPQRSTVWXYZ",
        'c' => "bcdfghjklmnpqrstvwxyz",
        'v' => "aeiou",
        'n' => "0123456789",
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
        'a' => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        _ => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

fn decrypt<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let encoded = call.str(1)?;
    if encoded.is_empty() {
        return call.value(1);
    }
    call.heap.spend_steps(encoded.len() >> 4)?;
    match decrypt_bytes(call.str(0)?, encoded) {
        Some(bytes) => call.bytes(&bytes),
        None => mistake("`decryptAES` cannot decrypt the text with this key"),
    }
}

/// Decrypts AES-256 in CBC mode. The key is the password, cut or filled with zeros to its length.
fn decrypt_bytes(password: &str, encoded: &str) -> Option<Vec<u8>> {
    let mut key = password.as_bytes().to_vec();
    key.resize(32, 0);
    let bytes = decode_base64(encoded).ok()?;
    let (vector, blocks) = bytes.split_at_checked(16)?;
    let mut plain = cbc::Decryptor::<aes::Aes256>::new_from_slices(&key, vector)
        .ok()?
        .decrypt_padded_vec_mut::<NoPadding>(blocks)
        .ok()?;
    // Sprig trusts the last byte for the length of the padding, and checks no other.
    let padding = usize::from(*plain.last()?);
    plain.truncate(plain.len().checked_sub(padding)?);
    Some(plain)
}
