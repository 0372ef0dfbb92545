return {
	["add"] = 0,
	["Terminator.jump"] = 1,
}
