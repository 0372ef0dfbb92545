#[derive(serde::Deserialize)]
enum Instruction {
    Number(i64),
    Add(usize, usize),
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args().nth(1).ok_or("give a file")?)?;
    let mut values = Vec::new();
    for instruction in postcard::from_bytes::<Vec<Instruction>>(&file)? {
        values.push(match instruction {
            Instruction::Number(value) => value,
            Instruction::Add(lhs, rhs) => values[lhs] + values[rhs],
        });
    }
    println!("{}", values.pop().unwrap_or(0));
    Ok(())
}
