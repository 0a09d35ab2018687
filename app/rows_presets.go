package app

var presetsRows = rows{}
