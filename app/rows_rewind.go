package app

var rewindRows = rows{}
