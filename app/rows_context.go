package app

var contextRows = rows{}
