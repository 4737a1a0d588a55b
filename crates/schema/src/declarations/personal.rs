//! A guess, from its name alone, at whether a field holds personal data.

/// Each also counts when its words are written as one.
const PERSONAL: &str = "ssn, social security, national id, national insurance, tax id, taxpayer id, \
    passport, drivers license, driver license, drivers licence, driving licence, \
    email, e mail, phone, telephone, mobile number, mobile phone, cell phone, msisdn, imei, \
    dob, date of birth, birth date, birth day, place of birth, birth place, \
    iban, bank account number, card number, credit card, debit card, cvv, cvc, \
    first name, last name, full name, middle name, given name, family name, maiden name, \
    surname, forename, customer name, cardholder name, card holder name, \
    street, address line, home address, postal address, mailing address, billing address, \
    shipping address, delivery address, ip address, ip addr, client ip, remote ip, user ip, \
    mac address";

/// What may follow those words in the name of the data itself. Any other word, as in
/// `email_template_id`, makes it something about the data.
const ENDINGS: &str = "address addr number num no nr line name value text hash hashed raw \
    normalized encrypted masked last digits list primary secondary home work mobile v e old new";

/// The first words of a flag or a count.
const OPENINGS: &str = "is has have can should allow allows use uses send show hide enable \
    require requires needs num count max min total";

/// What has a full name or a first name, and is no person.
const THINGS: &str = "product file host class table company repo repository package type";

pub fn looks_personal(field_name: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| is_form_of(word, known));
    let words = words(&field_name[..field_name.floor_char_boundary(200)]);
    if words.first().is_some_and(|first| is_in(OPENINGS, first)) {
        return false;
    }
    let endings = words.iter().rev().take_while(|word| is_in(ENDINGS, word)).count();
    let is_personal = |start: usize, end: usize| {
        let phrase = words[start..end].concat();
        let is_of_a_thing = phrase.ends_with("name")
            && start.checked_sub(1).is_some_and(|before| is_in(THINGS, &words[before]));
        !is_of_a_thing
            && PERSONAL.split(", ").any(|known| {
                let known = known.replace(' ', "");
                let rest = phrase.strip_prefix(&known);
                is_form_of(&phrase, &known) || matches!(rest, Some("address" | "number"))
            })
    };
    (words.len() - endings..=words.len())
        .any(|end| (end.saturating_sub(3)..end).any(|start| is_personal(start, end)))
}

/// Itself, or its plural.
fn is_form_of(word: &str, known: &str) -> bool {
    matches!(word.strip_prefix(known), Some("" | "s" | "es"))
}

/// In lower case and without digits, from `snake_case`, `camelCase`, `IPAddress` and the like.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(|other| other.is_lowercase());
        if letter.is_uppercase() && (is_lower(index.wrapping_sub(1)) || is_lower(index + 1)) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
