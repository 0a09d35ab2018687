package app

var serverRows = rows{}
