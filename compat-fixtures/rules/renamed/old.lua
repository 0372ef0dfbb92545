return {
	["add"] = 0,
	["jump"] = 1,
}
