package app

var subagentsRows = rows{}
