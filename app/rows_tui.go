package app

var tuiRows = rows{}
