package app

var fetchRows = rows{}
