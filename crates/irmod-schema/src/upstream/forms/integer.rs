//! Integers as a compiler has them while it works out a constant.

/// Whose rules give a literal its type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    /// C on a 64-bit machine.
    C,
    /// C's `#if`, where every type has 64 bits.
    Condition,
    /// Rust, which refuses to overflow, and Python, which never does.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Type {
    bits: u32,
    is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub value: i128,
    of: Type,
}

impl Type {
    const INT: Self = Self { bits: 32, is_signed: true };
    const EXACT: Self = Self { bits: 128, is_signed: true };

    /// The type that these words name in C or Rust, if they are known.
    pub fn named(words: &[&str]) -> Option<Self> {
        let has = |word| words.contains(&word);
        let last = *words.last()?;
        if ["signed", "unsigned", "char", "short", "int", "long"].contains(&last) {
            let sizes = [("char", 8), ("short", 16), ("long", 64)];
            let bits = sizes.into_iter().find(|(word, _)| has(word)).map_or(32, |(_, bits)| bits);
            return Some(Self { bits, is_signed: !has("unsigned") });
        }
        let (is_signed, size) = match last.strip_suffix("_t") {
            Some("size") => (false, "64"),
            Some(name) => {
                (!name.starts_with('u'), name.trim_start_matches('u').strip_prefix("int")?)
            }
            None => (last.starts_with('i'), last.strip_prefix(['i', 'u'])?),
        };
        let bits = if size == "size" { 64 } else { size.parse().ok()? };
        [8, 16, 32, 64].contains(&bits).then_some(Self { bits, is_signed })
    }

    /// The type in which C works on two operands.
    fn common(self, other: Self) -> Self {
        let rank = |it: &Self| (it.bits, !it.is_signed);
        std::cmp::max_by_key(std::cmp::max_by_key(self, other, rank), Self::INT, rank)
    }

    fn wrap(self, value: i128) -> Integer {
        let spare = 128 - self.bits;
        let value = match self.is_signed {
            true => value << spare >> spare,
            false => ((value << spare) as u128 >> spare) as i128,
        };
        Integer { value, of: self }
    }
}

impl Integer {
    /// A small number, or a truth value, in the plainest type.
    pub fn plain(value: impl Into<i128>, arithmetic: Arithmetic) -> Self {
        let value = value.into();
        let of = match arithmetic {
            Arithmetic::C if i32::try_from(value).is_ok() => Type::INT,
            Arithmetic::C | Arithmetic::Condition => Type { bits: 64, is_signed: true },
            Arithmetic::Exact => Type::EXACT,
        };
        Self { value, of }
    }

    /// The value of a literal such as `0x1Fu`, `017`, `1'000` or `0b11_u8`.
    pub fn parse(text: &str, arithmetic: Arithmetic) -> Option<Self> {
        let text = text.replace(['\'', '_'], "").to_ascii_lowercase();
        let (text, suffix) = text.split_at(text.find(['u', 'l', 'i', 'z']).unwrap_or(text.len()));
        let (radix, digits) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            Some(("0o", digits)) => (8, digits),
            _ if text.starts_with('0') && arithmetic != Arithmetic::Exact => (8, text),
            _ => (10, text),
        };
        let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
        if arithmetic == Arithmetic::Exact {
            return Some(Self::plain(value, arithmetic));
        }
        // C takes the first type that holds it, of those that its spelling allows.
        let is_long = suffix.contains(['l', 'z']) || arithmetic == Arithmetic::Condition;
        let is_allowed = |it: &Type| match it.is_signed {
            _ if is_long && it.bits < 64 => false,
            true => !suffix.contains('u'),
            false => suffix.contains('u') || radix != 10,
        };
        let types = [(32, true), (32, false), (64, true), (64, false)];
        let types = types.into_iter().map(|(bits, is_signed)| Type { bits, is_signed });
        types.filter(is_allowed).map(|it| it.wrap(value)).find(|it| it.value == value)
    }

    pub fn cast(self, to: Type, arithmetic: Arithmetic) -> Self {
        let cast = to.wrap(self.value);
        if arithmetic == Arithmetic::Exact { Self::plain(cast.value, arithmetic) } else { cast }
    }

    pub fn negated(self) -> Self {
        self.of.common(self.of).wrap(self.value.wrapping_neg())
    }

    pub fn inverted(self) -> Self {
        self.of.common(self.of).wrap(!self.value)
    }

    /// `self ? if_true : if_false`, whose type depends on both.
    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        let chosen = if self.value != 0 { if_true } else { if_false };
        if_true.of.common(if_false.of).wrap(chosen.value)
    }

    /// `self OPERATOR other`, unless that is undefined or differs between the languages.
    pub fn apply(self, operator: &str, other: Self, arithmetic: Arithmetic) -> Option<Self> {
        if let "< <" | "> >" = operator {
            let of = self.of.common(self.of);
            let count = u32::try_from(other.value).ok().filter(|&it| it < of.bits.min(64))?;
            let shifted = match operator {
                "< <" => self.value.checked_mul(1 << count)?,
                _ => self.value >> count,
            };
            return Some(of.wrap(shifted));
        }
        let of = self.of.common(other.of);
        let (left, right) = (of.wrap(self.value).value, of.wrap(other.value).value);
        let truth = |it: bool| Some(Self::plain(it, arithmetic));
        let value = match operator {
            "+" => left.checked_add(right)?,
            "-" => left.checked_sub(right)?,
            "*" => left.checked_mul(right)?,
            // Python rounds a negative quotient down, and Rust rounds it toward zero.
            "/ /" | "%" if arithmetic == Arithmetic::Exact && left.min(right) < 0 => {
                return None;
            }
            "/" | "/ /" => left.checked_div(right)?,
            "%" => left.checked_rem(right)?,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "= =" => return truth(left == right),
            "! =" => return truth(left != right),
            "<" => return truth(left < right),
            ">" => return truth(left > right),
            "< =" => return truth(left <= right),
            "> =" => return truth(left >= right),
            "& &" => return truth(left != 0 && right != 0),
            "| |" => return truth(left != 0 || right != 0),
            _ => return None,
        };
        Some(of.wrap(value))
    }
}
