package app

var planningRows = rows{}
