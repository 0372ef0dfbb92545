fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args().nth(1).ok_or("give a file")?)?;
    println!("{}", loader::evaluate(file)?);
    Ok(())
}
