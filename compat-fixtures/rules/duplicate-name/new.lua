return {
	["add"] = 0,
	["neg"] = 1,
	["add"] = 2,
}
